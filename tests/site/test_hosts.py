"""The page on hosts that stall, cache a wrong answer or rewrite addresses."""

import re

import pytest
from playwright.sync_api import expect

# Timers of ten seconds and more run only when `elapse` says that their time has passed.
STOPPED_CLOCK = """{
    const [set, clear] = [setTimeout, clearTimeout];
    self.timers = new Set();
    self.setTimeout = (run, left, ...rest) => {
        if (!(left >= 10000)) return set(run, left, ...rest);
        const timer = { run, left };
        timers.add(timer);
        return timer;
    };
    self.clearTimeout = (timer) => timers.delete(timer) || clear(timer);
    self.elapse = (seconds) => [...timers].forEach((timer) => {
        timer.left -= 1000 * seconds;
        if (timer.left <= 0 && timers.delete(timer)) timer.run();
    });
}"""


def stop_clocks(site):
    [worker] = site.host.folder.glob("v-*/worker.js")
    worker.write_text(STOPPED_CLOCK + worker.read_text("utf-8"), "utf-8")
    site.page.add_init_script(STOPPED_CLOCK)


def await_request(site, ending):
    while not any(name.endswith(ending) for name in site.host.requested):
        site.page.wait_for_timeout(20)


@pytest.mark.parametrize("file", ["app.js", "worker.js", ".bin", "series/0.json"])
def test_a_request_that_never_answers_is_named_and_can_be_retried(file, copy, visit):
    site = visit(copy)
    stop_clocks(site)
    site.host.slow = f"*{file}"
    site.page.goto(site.host.url, wait_until="commit")
    await_request(site, file)
    (site.page.workers[0] if file == ".bin" else site.page).evaluate("elapse(30)")

    notice = site["outdated" if file == "app.js" else "failure"]
    expect(notice).to_be_visible()
    expect(notice).to_contain_text(re.compile("has not arrived|sent nothing for 30 seconds"))
    site.host.slow = ""
    notice.get_by_text("Retry").click()
    expect(site["actual"]).to_have_text(re.compile(r"\d"))
    expect(notice).to_be_hidden()


def test_a_slow_download_that_makes_progress_is_left_to_finish(awkward, visit):
    site = visit(awkward)
    site.page.add_init_script(STOPPED_CLOCK)
    expect(site.open()["self-check"]).to_contain_text("were checked")
    site.page.evaluate("elapse(30)")
    site.host.trickling = "*/rows/2.dat"
    site["scrubber"].press("End")
    await_request(site, "rows/2.dat")
    for _ in range(3):
        site.page.wait_for_function("[...timers].some(({ left }) => left === 30000)")
        site.page.evaluate("elapse(12)")
        site.host.drip.release()
    expect(site["forecast-time"]).to_have_text("28 Mar 2021, 14:39")
    expect(site["failure"]).to_be_hidden()


@pytest.mark.parametrize("file", ["app.js", "worker.js", ".bin"])
def test_a_cached_fallback_page_does_not_defeat_retry(file, built, visit):
    site = visit(built)
    site.host.missing, site.host.falls_back_to_page = f"*{file}", True
    notice = site.open(ready=False)["outdated" if file == "app.js" else "failure"]
    expect(notice).to_be_visible()
    site.host.missing = ""
    notice.get_by_text("Retry").click()
    expect(site["actual"]).to_have_text(re.compile(r"\d"))


@pytest.mark.parametrize(
    "files", [["worker.js", "forecasters/", "model.json", ".bin"], ["series/0.json", "rows/0.dat"]]
)
def test_a_damaged_file_in_the_cache_is_fetched_again(files, built, visit):
    """The page asks for each of these files once it has the one before."""
    site = visit(built)
    site.host.damaged = f"*{files[0]}*"
    site.glance(ready=False)
    for file, following in zip(files, [*files[1:], None], strict=True):
        cause = "bytes, and not" if file == ".bin" else re.compile(f"{file}.*damaged")
        expect(site["failure"]).to_contain_text(cause)
        site.host.damaged = f"*{following}*" if following else ""
        site["retry"].click()
    expect(site["actual"]).to_have_text(re.compile(r"\d"))


def test_the_totals_script_holds_up_no_forecast_and_is_fetched_again(living, visit):
    site = visit(living)
    site.host.slow = site.host.damaged = "*/totals.js"
    site.open(ahead="true").host.released.set()
    expect(site["totals-note"]).to_have_text("Could not load totals.js: it is damaged.")
    site.host.damaged = ""
    site["zoom-in"].click()
    expect(site["totals-table"].locator("tbody tr")).to_be_visible()
    expect(site["totals-note"]).to_be_empty()


def test_damaged_weights_of_the_right_length_are_fetched_again(built, visit):
    site = visit(built)
    site.host.damaged, site.host.damage = "*.bin", lambda content: bytes(len(content))
    expect(site.glance()["mismatch"]).to_be_visible()
    site.host.damaged = ""
    expect(site.glance()["self-check"]).to_contain_text("were checked")


def test_the_chart_needs_no_style_sheet_and_no_cache(built, visit):
    site = visit(built)
    site.host.missing, site.host.caching = "*.css", "no-store"
    assert site.glance()["chart"].bounding_box()["height"] > 200
    assert site.errors == []


def test_a_sub_path_works_without_its_slash(built, visit):
    site = visit(built)
    site.host.strips_slashes = True
    expect(site.glance(instrument="BBB")["subject"]).to_have_text("BBB, close")
    link = site.page.locator("a[download]").first.evaluate("link => link.href")
    assert site.page.request.get(link).ok


@pytest.mark.parametrize("name", ["embed", "renamed"])
def test_a_page_works_where_the_host_hides_its_ending(name, copy, visit):
    (copy / "site" / "index.html").rename(copy / "site" / "renamed.html")
    site = visit(copy)
    site.host.hides_html = True
    site.page.goto(site.host.url + name)
    expect(site["actual"]).to_have_text(re.compile(r"\d"))
    assert site.page.url == site.host.url + name


def test_an_old_browser_is_told_so(built, visit):
    site = visit(built)
    site.page.add_init_script("delete window.DecompressionStream")
    expect(site.open(ready=False)["old-browser"]).to_be_visible()
    expect(site["old-browser"]).to_contain_text("Safari 16.4, Firefox 121")
    assert "-webkit-user-select" in site.page.content()
