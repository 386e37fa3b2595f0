"""The report in Chromium, used as a person would."""

import polars as pl
import pytest

import cobayes

TEXT = "</script><u>_a_long_name_without_any_space"


@pytest.fixture(scope="module")
def saved(crowd, tmp_path_factory):
    """Assessor 1's id is part of ten others, and all ids are too long to show."""
    long = pl.format("{}{}{}", pl.lit(TEXT * 2), pl.col("assessor"), pl.lit(TEXT * 2))
    short = pl.col("assessor").str.replace("assessor0?", "w")
    votes = crowd.votes.with_columns(
        assessor=pl.when(pl.col("assessor") < "assessor20").then(short).otherwise(long)
    )
    result = cobayes.fit(votes, items=crowd.items.with_columns(text=pl.col("item") + TEXT))
    folder = tmp_path_factory.mktemp("report")
    result.save(folder)
    return result, (folder / "report.html").as_uri()


@pytest.fixture
def page(browser, saved):
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
    page.goto(saved[1])
    yield page
    page.close()
    assert not faults


def names(page, section="assessors"):
    ids = page.locator(f"#{section} .id:visible")
    return ids.evaluate_all("ids => ids.map(id => id.title || id.textContent)")


def test_paging_keeps_the_keyboard_in_place_and_print_has_every_row(page):
    assert len(names(page)) == 10
    page.emulate_media(media="print")
    assert len(names(page)) == 30
    page.emulate_media(media="screen")
    for section in ("items", "assessors"):
        page.press(f"#{section} .more", "Enter")
        assert page.locator(f"#{section} .rows > :nth-child(11):focus-within").count() == 1
        assert 0 < page.locator(":focus").bounding_box()["y"] < page.viewport_size["height"]
    assert len(set(page.locator("#assessors .id:visible").all_inner_texts())) == 30


def test_sorting_and_searching(page):
    page.click("#assessors .more")
    page.click("#assessors th:has-text('Right') button")
    right = page.locator("#assessors [data-name=right]").all_inner_texts()
    assert right == sorted(right, key=lambda text: float(text.strip("<>%")))
    page.click("#panel .more")
    page.click("#panel th:has-text('Cheapest panel') button")
    words = page.locator("#panel [data-name='cheapest panel']").all_inner_texts()
    assert words == sorted(words) != sorted(words, reverse=True)
    for _ in range(2):
        page.click("#assessors th:has-text('Assessor') button")
    page.fill("#assessors [type=search]", "W1")
    assert names(page) == ["w1", *(f"w{n}" for n in range(19, 9, -1))]
    page.fill("#assessors [type=search]", f"{TEXT}assessor23{TEXT}")
    assert names(page) == [f"{TEXT * 2}assessor23{TEXT * 2}"]
    page.fill("#assessors [type=search]", "nobody")
    assert "none of the 30" in page.inner_text("#assessors .found")


def test_after_back_the_list_is_as_its_search_box_says(page):
    page.fill("#assessors [type=search]", "w7")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("#assessors .found:has-text('w7')")
    assert (page.input_value("#assessors [type=search]"), names(page)) == ("w7", ["w7"])


def test_advice_leads_to_exactly_its_rows(page, saved):
    result = saved[0]
    page.fill("#assessors [type=search]", "w7")
    page.click(".advice li:has-text('Retrain') a")
    assert set(names(page)) == set(result.assessors.filter(status="guessing")["assessor"])
    link = page.locator(".advice li:has-text('Check') a")
    link.click()
    n = int(link.inner_text().split()[0])
    assert sorted(names(page, "items")) == sorted(result.next(n, expert=True)["item"])
    page.reload()
    assert len(names(page, "items")) == n > 100


def test_a_phone_loses_nothing_and_no_screen_scrolls_sideways(page):
    shown = ".tally:visible, [data-name=range]:visible, .map span.person:visible"
    page.evaluate("for (const item of document.querySelectorAll('details')) item.open = true")
    wide = page.locator(shown).all_text_contents()
    assert page.locator(".map span.person").count() > 2
    for width in (1300, 800, 360):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(shown).all_text_contents() == wide
    assert page.locator("u").count() == 0
    bars = page.locator(".lane i:visible").evaluate_all("bars => bars.map(bar => bar.offsetWidth)")
    assert max(bars) > 30
