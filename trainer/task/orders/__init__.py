"""Orders that arrive in several files, as the rows that one whole file would give.

"Orders" are the rows of any file that is aggregated, or whose absent rows count as 0.

cells      rows and their aggregates in one form
overlap    whether a file adds to the stored orders, or replaces some
traffic    when orders usually come, and so what having none means
pieces     the rows that result
"""
