"""The living forecast: issued by a build, and carried on by each update."""
