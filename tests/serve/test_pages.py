"""The served pages in Chromium, used as voters and an owner would."""

import io
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pytest

import cobayes

pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
MARKUP = "<u onclick=x>a/b?c#d&amp;%20'\""
READY = ".asker[aria-busy=false]"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
ANSWERS = "**/api/me/answers/*"
HURRY = """{
  const wait = setTimeout;
  setTimeout = (then, ms, ...more) => wait(then, ms <= 300 ? 0 : ms, ...more);
}"""


class Site:
    """A server, its owner's API, and pages on it that must stay free of faults."""

    def __init__(self, link, browser):
        self.link, self.browser, self.faults = link, browser, []
        self.url, self.token = link.split("#token=")
        headers = {"Authorization": f"Bearer {self.token}"}
        self.client = httpx.Client(
            base_url=f"{self.url}api", headers=headers, trust_env=False, verify=False, timeout=60
        )

    def api(self, method, path, body=None):
        return self.client.request(method, path, json=body).raise_for_status().json()

    def invite(self, name, **more):
        token = self.api("POST", "people", {"name": name, **more})["token"]
        return f"{self.url}#token={token}"

    def open(self, link, context=None, *, hurried=True, **device):
        """If `hurried`, it skips the short pauses, such as that for reading a question."""
        page = (context or self.browser.new_context(reduced_motion="reduce", **device)).new_page()
        if hurried:
            page.add_init_script(HURRY)
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda note: "to load resource" in note.text or self.faults.append(note))
        page.goto(link)
        return page

    def own(self, view, **device):
        page = self.open(self.link, **device)
        go(page, view)
        return page

    def votes(self, name):
        text = self.client.get("downloads/votes.csv").raise_for_status().content
        votes = pl.read_csv(io.BytesIO(text), infer_schema=False).filter(assessor=name)
        return dict(votes["item", "label"].rows())

    def close_pages(self):
        for context in self.browser.contexts:
            context.close()
        faults, self.faults = self.faults, []
        assert not faults


@contextmanager
def serving(browser, folder, **options):
    with cobayes.serve(folder, port=0, wait=False, **options) as server:
        site = Site(server.link, browser)
        with site.client:
            yield site
        site.close_pages()


@pytest.fixture(scope="module")
def shared_site(browser, tmp_path_factory):
    """Every id, label and text has markup in it. An item's text gives its id."""
    votes = cobayes.simulate(120, 6, 3, seed=1).votes.with_columns(pl.all() + MARKUP)
    items = votes.select(pl.col("item").unique().sort()).with_columns(text="Of " + pl.col("item"))
    folder = tmp_path_factory.mktemp("pages")
    cobayes.fit(votes, items=items).save(folder)
    with serving(browser, folder, instructions=f"Mind the\n{MARKUP}") as site:
        yield site


@pytest.fixture
def site(shared_site):
    yield shared_site
    shared_site.close_pages()


def go(page, view):
    page.click(f"nav a:text-is('{view}')")
    page.wait_for_selector(f".{view.lower()}-view")


def asked(page):
    """The text of the question, once it takes an answer."""
    return page.inner_text(f"{READY} .task .text").removeprefix("Of ")


def press(page, *keys):
    """Answer the question with these keys, and give its text."""
    text = asked(page)
    for key in keys:
        page.keyboard.press(key)
    return text


def option(page, place):
    return page.locator(".choice").nth(place).get_attribute("value")


def check_layout(page):
    """Nothing scrolls sideways, markup stayed text, and every control has a name."""
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    assert page.locator("u").count() == 0
    nameless = "all => all.filter(e => !(e.ariaLabel || e.labels.length || e.innerText.trim()))"
    assert page.locator("input, textarea, button").evaluate_all(nameless) == []


def test_voting_with_keys_alone(site):
    page = site.open(site.invite("keys", quota=2))
    first = press(page, "1")
    labels = option(page, 0), option(page, 1)
    assert "token" not in page.url
    assert page.inner_text("details .text") == f"Mind the\n{MARKUP}"
    assert press(page, "Backspace") != first
    assert press(page, "2") == first
    press(page, "?")
    asked(page)
    page.reload()
    third = press(page, "1")
    expect(page.locator(".empty")).to_contain_text("You have finished your share")
    expect(page.locator(".own")).to_contain_text("2 of 2 answered · 1 question passed")
    assert site.votes("keys") == {first: labels[1], third: labels[0]}
    assert page.locator("nav a").count() == 0
    check_layout(page)


def test_a_held_key_and_a_double_tap_vote_once(site):
    link = site.invite("heavy")
    page = site.open(link)
    for key in ("1", "Enter"):
        for _ in range(3):
            asked(page)
            page.focus(".choice")
            page.keyboard.down(key)
        page.keyboard.up(key)
    assert len(site.votes("heavy")) == 2

    phone = site.open(link, hurried=False, **PHONE)
    asked(phone)
    check_layout(phone)
    box = phone.locator(".choice").first.bounding_box()
    assert box["height"] >= 44 and box["y"] + box["height"] < 640
    # The second tap comes as soon as the next question has replaced the first.
    phone.evaluate("""new MutationObserver((_, watcher) => {
      watcher.disconnect();
      document.querySelector(".choice").click();
    }).observe(document.querySelector(".body"), { childList: true })""")
    phone.tap(".choice")
    expect(phone.locator(".said")).to_contain_text("Saved")
    asked(phone)
    assert len(site.votes("heavy")) == 3


def test_no_vote_is_lost_or_doubled_when_the_connection_drops(site):
    link = site.invite("train")
    page, items = site.open(link), []
    warning = page.locator("#connection")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    def full_disk(route):
        route.fulfill(status=507, json={"detail": "The disk is full."})

    for fault, said in ((lose_the_reply, "cannot be reached"), (full_disk, "The disk is full.")):
        page.route(ANSWERS, fault)
        items.append(press(page, "1"))
        expect(warning).to_contain_text(said)
        page.keyboard.press("2")
        page.unroute_all(behavior="wait")
        expect(warning).to_be_empty()

    asked(page)
    page.context.set_offline(True)
    items.append(press(page, "1"))
    expect(warning).to_contain_text("kept on this device")
    page.close()
    page.context.set_offline(False)
    page = site.open(link, page.context)
    assert asked(page) not in items
    assert site.votes("train") == dict.fromkeys(items, option(page, 0))
    expect(page.locator(".own")).to_have_text("3 answered")
    assert page.evaluate("localStorage.length") == 0


def test_inviting_pausing_and_removing(site):
    name, owner = f"new {MARKUP}", site.own("People")

    def act(verb):
        owner.get_by_role("button", name=f"{verb}: {name}").click()

    owner.get_by_label("Name").fill(name)
    owner.keyboard.press("Enter")
    voter = site.open(owner.get_by_label("Send this to").input_value())
    press(voter, "1")
    asked(voter)
    act("Pause")
    expect(owner.locator(":focus")).to_have_text("Resume")
    press(voter, "1")
    expect(voter.locator(".empty")).to_contain_text("paused")
    expect(voter.locator(".said")).to_have_text("Not saved.")
    act("Resume")
    expect(owner.locator(":focus")).to_have_text("Pause")
    voter.reload()
    asked(voter)
    assert len(site.votes(name)) == 1

    act("Remove")
    owner.check("dialog [type=checkbox]")
    owner.click("dialog .primary")
    expect(owner.locator("tr", has_text=name)).to_contain_text("removed")
    press(voter, "1")
    expect(voter.locator("main")).to_contain_text("This link does not work")
    assert site.votes(name) == {}
    expect(site.open(site.url).locator("main")).to_contain_text("Open your link")


def test_a_decision_becomes_a_known_answer_and_can_be_undone(site):
    site.votes("")  # a download waits for the fit, after which the queue stands still
    queue = [each["item"] for each in site.api("GET", "review")["items"]]
    item, page = queue[1], site.own("Review")
    address = f"review/{quote(item, safe='')}"
    assert press(page, "ArrowRight") == queue[0]
    assert asked(page) == item
    full = site.api("GET", address)
    for ballot in full["ballots"]:
        expect(page.locator(".waterfall")).to_contain_text(f"{ballot['assessor']} says")
    total = float(page.inner_text(".total .n"))
    assert total == pytest.approx(full["explanation"]["verdict"]["log_odds"], abs=0.006)

    press(page, "1")
    assert press(page, "Backspace") != item
    assert press(page, "2") == item
    asked(page)
    row = site.api("GET", address)
    assert (row["known"], row["label"]) == (True, option(page, 1))
    page.click("text=Decided")
    page.click("text=Undo this decision")
    expect(page.locator(".empty")).to_contain_text("No decisions yet")
    assert not site.api("GET", address)["known"]

    page.click("text=To review")
    asked(page)
    page.get_by_label("Search items").press_sequentially("item112<")
    expect(page.locator(".entry b")).to_have_text([f"item112{MARKUP}"])
    assert site.api("GET", "review?show=decided")["total"] == 0  # typed digits decide nothing


def test_every_view_on_a_phone_and_a_desk(site):
    page = site.own("Progress", color_scheme="dark")
    views = {
        "Progress": ".facts", "Review": ".waterfall", "Audit": ".figure", "People": "tbody",
        "Vote": ".task", "Downloads": "tbody", "API": "b:text-is('/api/votes')",
    }  # fmt: skip
    for view, part in views.items():
        go(page, view)
        page.wait_for_selector(part)
        for width in (360, 1300):
            page.set_viewport_size({"width": width, "height": 700})
            check_layout(page)
        expect(page.locator("#refusal")).to_be_empty()


def test_images_and_tags(browser, tmp_path):
    pytest.importorskip("PIL.Image").new("RGB", (30, 20), "teal").save(tmp_path / "one.png")
    items = pl.DataFrame({"item": ["a"], "text": ["Of a"], "photo": ["one.png"]})
    options = {"items": items, "labels": "sea,sky,sand", "tags": True, "images": tmp_path}
    with serving(browser, tmp_path / "out", **options) as site:
        page = site.open(site.invite("ann"))
        asked(page)
        assert page.locator("img").evaluate("image => image.naturalWidth") == 30
        chosen = {option(page, 0), option(page, 2)}
        press(page, "1", "2", "3", "2", "Enter")
        expect(page.locator(".empty")).to_be_visible()
        votes = site.votes("ann")
        assert {item[2:] for item, label in votes.items() if label == "yes"} == chosen
        assert len(votes) == 3


def test_a_key_never_means_another_answer(site):
    """The page gets these questions in place of the server's, and must send these labels."""
    cases = [
        ("rating", ["0", "1", "2", "3"], ["1"], "1"),
        ("rating", ["-2", "-1", "0", "1", "2"], ["1", "Enter"], "1"),
        ("class", [a + b for a in "abcd" for b in "wxyz"], ["c", "y", "Enter"], "cy"),
        ("class", ["B", "A"], ["Shift+A"], "A"),
        ("number", [], ["Enter", "7", "5", "Enter", "Backspace", "Enter"], 7),
        ("number", [], ["?"], None),
        ("tags", ["x1", "x2"], ["Enter"], []),
        ("preference", ["left", "tie", "right"], ["ArrowRight"], "right"),
        ("preference", ["left", "tie", "right"], ["t"], "tie"),
    ]
    missing = [{"name": "photo", "type": "image", "value": f"{site.url}missing.png"}]
    sides = [[{"name": "answer", "type": "text", "value": MARKUP}]] * 2
    me, sent = site.api("GET", "me"), []

    def reply(route):
        if route.request.method == "PUT":
            sent.append(route.request.post_data_json["label"])
        kind, options, *_ = cases[len(sent) % len(cases)]
        task = {"kind": kind, "options": options, "range": [0, 10], "sides": sides}
        route.fulfill(json={"question": {"id": "q", "content": missing, **task}, "me": me})

    page = site.open(site.link)
    page.route("**/api/me/**", reply)
    go(page, "Vote")
    for _, _, keys, _ in cases:
        press(page, *keys)
    asked(page)
    assert sent == [label for *_, label in cases]
    expect(page.locator(".picture")).to_contain_text("could not be loaded")
    left, right = (side.bounding_box() for side in page.locator(".side").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    check_layout(page)


def test_a_preference_makes_a_ranking(browser, tmp_path):
    models = {"It is so.": "sage", "Perhaps.": "seer", "No idea.": "dunce"}
    answers = pl.DataFrame(
        {"model": model, "prompt_id": n, "question": f"Is it {n}?", "response": response}
        for response, model in models.items()
        for n in range(2)
    )
    with serving(browser, tmp_path, compare=answers) as site:
        page = site.open(site.invite("ann"), **PHONE)
        assert asked(page).startswith("Is it ")
        assert not re.search("sage|seer|dunce", page.content())
        left, right = (models[text] for text in page.locator(".side .text").all_inner_texts())
        page.tap("text=B is better")
        expect(page.locator(".own")).to_have_text("1 answered")
        owner = site.own("Progress", **PHONE)
        expect(owner.locator("tbody th")).to_have_text([f"1. {right}", f"2. {left}"])
        expect(owner.locator("main")).to_contain_text("1 item without a vote")
        assert "Audit" not in owner.inner_text("nav")
        check_layout(owner)


def test_the_guide(browser, tmp_path, monkeypatch, cli):
    """Its commands are run as they stand, and each word in bold is pressed or found on the page."""
    guide = (GUIDES / "campaign.md").read_text("utf-8")
    (start, *commands), (judges,) = (
        re.findall(rf"^```{language}\n(.*?)\n```", guide, re.S | re.M)
        for language in ("sh", "python")
    )
    for name in ("reviews.csv", "truth.csv"):
        shutil.copy(GUIDES / "crowd" / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    truth = dict(pl.read_csv("reviews.csv").join(pl.read_csv("truth.csv"), "item")[:, 1:].rows())
    seen = set()

    def named(page, name):
        seen.add(name)
        return page.get_by_text(name, exact=True).locator("visible=true").first

    def answer(page):
        label = truth[asked(page)]
        page.keyboard.press("1" if option(page, 0) == label else "2")

    command = [sys.executable, "-m", *shlex.split(start), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            site = Site(
                next(line for line in server.stdout if "#token" in line).split()[-1], browser
            )
            owner = site.open(site.link)
            expect(named(owner, "Instructions")).to_be_visible()
            owner.fill("textarea", "Is this review a complaint?")
            for name in ("Save", "People"):
                named(owner, name).click()
            owner.get_by_label("Name").fill("ann")
            named(owner, "Make their link").click()
            voter = site.open(owner.get_by_label("Send this to").input_value())
            answer(voter)
            expect(voter.locator("details")).to_contain_text("Is this review a complaint?")
            for name in ("Don't know", "Take back"):
                asked(voter)
                named(voter, name).click()
            for name in ("Pause", "New link", "Remove"):
                expect(named(owner, name)).to_be_visible()

            monkeypatch.setenv("LINK", site.link)
            exec(judges, {})
            named(owner, "Progress").click()
            expect(owner.locator(".banner")).to_contain_text(re.compile("Keep going|You can stop"))
            seen |= {"Keep going", "You can stop"}
            named(owner, "Review").click()
            answer(owner)
            for name in ("Decided", "Undo this decision", "Audit", "Start the audit"):
                named(owner, name).click()
            for _ in range(25):
                answer(owner)
            expect(owner.locator("aside")).to_contain_text("25 random answers")
            assert not re.search(r"\d%|\br\d{3}", owner.inner_text(".asker"))  # it is blind
            expect(owner.locator(".before")).to_be_visible()
            assert owner.inner_text(".figure") in site.api("GET", "audit")["error"]["text"]

            named(owner, "Downloads").click()
            with owner.expect_download() as download:
                owner.get_by_label("Download items.csv").click()
            assert pl.read_csv(download.value.path())["known"].sum() == 25
            site.close_pages()
        finally:
            server.terminate()
    assert seen == set(re.findall(r"\*\*(.+?)\*\*", guide))
    (evaluate,) = commands
    assert float(cli(*shlex.split(evaluate)[1:]).stdout.split()[1]) > 0.93
