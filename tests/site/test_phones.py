"""The page under a finger."""

from playwright.sync_api import expect

from pastcast.formats.run import Run
from tests.site.pages import PHONE

# Where each text on a canvas was last painted, as [right edge, canvas width, colour].
WATCH_TEXT = """{
    window.painted = {};
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
    prototype.fillText = function (text, x, ...rest) {
        painted[text] = [x + this.measureText(text).width, this.canvas.clientWidth, this.fillStyle];
        fillText.call(this, text, x, ...rest);
    };
}"""


def test_a_finger_drags_the_chart(built, visit):
    site = visit(built, viewport=PHONE).open()
    site["moment"].focus()
    start, date = site.position(), site["moment"].input_value()
    site.swipe(site.point_in("chart"), across=-100)
    site.page.wait_for_function(f"scrubber.valueAsNumber > {start + 15}")
    expect(site["moment"]).not_to_have_value(date)


def test_the_overview_follows_a_tap_and_a_drag_but_not_a_scroll(built, visit):
    site = visit(built, viewport=PHONE).glance()
    site["moment"].focus()
    date = site["moment"].input_value()
    site.page.touchscreen.tap(*site.point_in("overview", across=0.1))
    site.page.wait_for_function("Math.abs(scrubber.value / scrubber.max - 0.1) < 0.02")
    expect(site["moment"]).not_to_have_value(date)
    site.swipe(site.point_in("overview", across=0.2), across=250)
    site.page.wait_for_function("scrubber.value / scrubber.max > 0.85")

    position, scrolled = site.position(), site.page.evaluate("scrollY")
    site.swipe(site.point_in("overview", across=0.3), across=6, down=-150)
    site.page.wait_for_function(f"scrollY > {scrolled + 50}")
    assert site.position() == position


def test_the_game_opens_in_sight_and_only_a_tap_guesses(built, visit):
    site = visit(built, viewport=PHONE).glance()
    site["game-toggle"].tap()
    for part in ("guess-submit", "chart", "game-result"):
        expect(site[part]).to_be_in_viewport(ratio=1)
    site.page.touchscreen.tap(*site.point_in("chart", down=0.3))
    expect(site["guess-submit"]).to_be_enabled()

    guess, scrolled = site["guess"].input_value(), site.page.evaluate("scrollY")
    site.swipe(site.point_in("chart", down=0.7), across=80)
    site.swipe(site.point_in("chart", down=0.9), down=-120)
    site.page.wait_for_function(f"scrollY > {scrolled + 50}")
    assert site["guess"].input_value() == guess


def test_a_swiped_table_keeps_its_row_names(built, visit):
    site = visit(built, viewport=PHONE).glance().unfold()
    tables = site.page.locator(".scroller:not(.wordy):visible")
    edges = tables.evaluate_all("""all => all.map(box => {
        box.scrollLeft = box.scrollWidth;
        const { left, right } = box.querySelector("tbody th").getBoundingClientRect();
        return [left, right, box.scrollLeft];
    })""")
    assert max(scrolled for *_, scrolled in edges) > 100
    assert all(left >= 0 and right < PHONE["width"] / 2 for left, right, _ in edges)
    assert site.page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_key_names_every_line_in_a_colour_of_its_own(built, visit):
    models = list(Run.open(built).manifest.models)
    site = visit(built, viewport=PHONE)
    site.page.add_init_script(WATCH_TEXT)
    painted = site.glance(overlays=models).page.evaluate("painted")
    assert all(painted[name][0] <= painted[name][1] for name in models)
    assert len({painted[name][2] for name in models}) == len(models) > 7


def test_a_low_chart_still_has_a_scale(living, visit):
    site = visit(living, viewport={"width": 330, "height": 450})
    site.page.add_init_script(WATCH_TEXT)
    site.page.goto(f"{site.host.url}embed.html?ahead=true&if=warmth:all:24")
    expect(site["what-if-result"]).to_contain_text("Edited")
    site.page.evaluate("painted = {}")
    site["zoom-out"].dispatch_event("click")
    site.page.wait_for_function("Object.keys(painted).filter(isFinite).length >= 2")
