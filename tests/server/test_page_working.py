"""Following and answering real runs in a browser. The server takes one run at a time, and its model waits to be told."""

import re
import secrets
import shlex
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from evals.servers import SERVE, serving
from support.environment import NOWHERE, developers_settings
from support.pages import look_at
from support.patient import PatientModel
from support.projects import DIAGNOSE, FIX, FIXED, QUICK_CALC, SUBMIT, call, edit, git, patch_file, repository
from support.running import fixgate_process

pytestmark = pytest.mark.docker
expect.set_options(timeout=60_000)

DOWN = (503, {"error": {"message": "down for maintenance"}})
SWAP = [edit("a + b", "b + a"), SUBMIT]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    env = dict.fromkeys(developers_settings(), "") | NOWHERE
    env |= {"FIXGATE_HOME": str(folder / "home"), "FIXGATE_ALLOWED_ROOTS": str(folder), "FIXGATE_API_TOKEN": "t"}
    with PatientModel() as model:
        env |= {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": model.key}
        with serving(folder, env, (*SERVE, "--jobs", "1")) as server:
            yield server, model, folder


@pytest.fixture
def model(team):
    return team[1]


@pytest.fixture
def project(team):
    return repository(team[2] / secrets.token_hex(4), QUICK_CALC)


@pytest.fixture
def incident(team, project, new_tab):
    """Posts one, and opens its page at once."""

    def post(**options):
        body = {"id": secrets.token_hex(4), "repository": str(project), "report": "Sums are wrong.", "probe": False}
        posted = httpx.post(f"{team[0].url}/fix", json=body, headers=team[0].headers, timeout=60)
        return new_tab(team[0], posted.json()["review"], **options)

    return post


@pytest.fixture
def waiting(incident, model):
    model.say(FIX)
    reach(tab := incident(), "waiting for you")
    return tab


def reach(tab, status):
    expect(tab.locator("header .badge").first).to_have_text(status)


def press(tab, name):
    tab.get_by_role("button", name=name).first.click()


def revise(tab, feedback):
    tab.get_by_label("what should change").fill(feedback)
    with tab.expect_navigation():
        press(tab, "Revise")


def test_a_run_is_followed_from_the_queue_to_the_gate_and_what_was_opened_stays_open(incident, model):
    first, second = incident(), incident()
    expect(first.locator("#at-work h2")).to_have_text("Looking for the cause")
    expect(first.locator("#doing")).to_have_text("Waiting for the model's reply")
    expect(first.locator("#steps")).to_contain_text("Reproducing the failure")
    expect(first.locator("#elapsed")).not_to_have_text(first.locator("#elapsed").inner_text())
    expect(second.locator("#at-work h2")).to_have_text("Queued")
    look_at(second, "queued")
    first.get_by_text("Latest activity").click()
    first.get_by_text("The report").click()
    model.say(
        [DIAGNOSE, edit(new="a * b"), SUBMIT], [call("run_command", command="python3 -c 'import time; time.sleep(4)'")]
    )
    expect(first.locator("#doing")).to_contain_text("The model is running python3 -c")
    expect(first.locator("#model-said")).to_have_text("Let me look at add.")
    expect(first.locator("#attempts")).to_be_visible()
    expect(first.locator("#log pre", has_text="report_diagnosis")).to_be_visible()
    expect(first.get_by_text("Sums are wrong.")).to_be_hidden()
    look_at(first, "running")
    model.say([edit(), SUBMIT], FIX)
    for tab in (first, second):
        reach(tab, "waiting for you")
    look_at(first, "waiting")


def test_a_revision_labels_the_old_candidate_and_the_new_one_is_compared_with_it(waiting, model, team, new_tab):
    other = new_tab(team[0], waiting.url.removeprefix(team[0].url))
    other.get_by_label("what should change").fill("Half a thou")
    revise(waiting, "The other way round.")
    for tab in (waiting, other):
        expect(tab.locator(".earlier")).to_contain_text("The previous candidate")
        expect(tab.get_by_role("button", name="Approve")).to_be_disabled()
    look_at(waiting, "revising")
    model.say(SWAP)
    expect(waiting.locator("#revision")).to_contain_text("This is the revised candidate")
    waiting.get_by_text("What has changed since").click()
    expect(waiting.locator("#since :is(.removed, .added)")).to_contain_text(["a + b", "b + a"])
    look_at(waiting, "revised")

    expect(other.get_by_role("button", name="Show the new one")).to_be_visible()
    expect(other.locator("#change .added")).to_contain_text("a + b")
    other.keyboard.type("ght")
    press(other, "Show the new one")
    expect(other.locator("#change .added")).to_contain_text("b + a")
    expect(other.get_by_label("what should change")).to_have_value("Half a thought")


def test_a_new_candidate_is_announced_though_it_is_not_yet_offered(waiting, model, team, new_tab):
    def before_the_gate(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=reply.text().replace("data-offered", "data-later"))

    other = new_tab(team[0], waiting.url.removeprefix(team[0].url))
    other.route("**/review/**", before_the_gate)
    revise(waiting, "The other way round.")
    model.say(SWAP)
    expect(other.get_by_role("button", name="Show the new one")).to_be_visible()
    expect(other.locator("#change .added")).to_contain_text("a + b")
    other.unroute_all(behavior="ignoreErrors")
    expect(waiting.locator("#revision")).to_contain_text("This is the revised candidate")


def test_an_unchanged_or_failed_revision_says_so_and_the_fix_can_still_be_answered(waiting, model):
    model.say([SUBMIT])
    revise(waiting, "Add a comment.")
    expect(waiting.locator("#revision")).to_contain_text("The revision changed nothing")
    look_at(waiting, "unchanged")
    model.say(DOWN, DOWN, DOWN)
    revise(waiting, "Add a comment.")
    expect(waiting.locator("#revision")).to_contain_text("The revision failed")
    expect(waiting.locator("main")).to_contain_text("down for maintenance")
    look_at(waiting, "revision-failed")
    press(waiting, "Deny")
    reach(waiting, "denied")
    look_at(waiting, "denied")


def test_an_approval_is_named_counts_once_drops_no_feedback_unasked_and_gives_the_files(waiting, team, project):
    waiting.get_by_label("Your name").fill("Dana <b>")
    waiting.get_by_label("Your name").press("Enter")
    waiting.get_by_label("what should change").fill("Rename it.")
    press(waiting, "Approve")
    expect(waiting.get_by_role("alert")).to_contain_text("without your feedback")
    reach(waiting, "waiting for you")
    look_at(waiting, "unheeded")
    form = waiting.evaluate("Object.fromEntries([...new FormData(answer)].filter(([, each]) => !each.lastModified))")
    waiting.get_by_role("button", name="Approve it as it is").dblclick()
    again = {"form": form | {"decision": "approve-as-shown"}, "max_redirects": 0}
    assert waiting.request.post(waiting.url, **again).status == 303
    reach(waiting, "exported")
    assert waiting.request.post(waiting.url, **again).status == 303
    expect(waiting.get_by_role("alert")).to_have_count(0)
    expect(waiting.locator("#record p", has_text="chose")).to_have_text([re.compile(r"Dana <b>, on the review page")])
    expect(waiting.locator("main")).not_to_contain_text("Rename it.")
    look_at(waiting, "exported")

    outbox = team[2] / "home" / "outbox" / waiting.url.rpartition("/")[2]
    for name in ("Patch", "Receipt"):
        expect(link := waiting.get_by_role("link", name=name)).to_be_in_viewport()
        with waiting.expect_download() as started:
            link.click()
        file = started.value
        assert Path(file.path()).read_bytes() == (outbox / file.suggested_filename).read_bytes()
        file.save_as(team[2] / "Downloads" / file.suggested_filename)
    commands = waiting.locator(".command").all_inner_texts()[:2]
    apply, check = (shlex.split(line.replace("~", str(team[2]))) for line in commands)
    git(project, *apply[1:])
    assert (project / "calc.py").read_text() == FIXED
    assert fixgate_process(*check[1:], cwd=project).code == 0


def test_what_was_typed_stays_when_a_colleague_answers_first(waiting, team, new_tab):
    waiting.get_by_label("what should change").fill("Half a <b>thought")
    press(new_tab(team[0], waiting.url.removeprefix(team[0].url)), "Deny")
    reach(waiting, "denied")
    expect(waiting.locator("#unsent pre")).to_have_text(["Half a <b>thought"])


def test_a_thread_that_needs_a_person_tells_all_and_is_tried_again_or_dismissed(incident, model):
    give_up = [call("give_up", reason="`add` is beyond me")]
    model.say([DIAGNOSE, edit(new="a * b"), SUBMIT], give_up)
    reach(tab := incident(), "needs a person")
    tab.reload()
    for section, words in {
        "#outcome": "add is beyond me",
        "#report": "Sums are wrong.",
        "#failures": "adds",
        "#diagnosis": "add subtracts",
        "#attempt-1 .added": "a * b",
        "#attempt-1 .output": "adds",
        "#next-step": "Retry with advice",
    }.items():
        expect(tab.locator(section)).to_contain_text(words, use_inner_text=True)
    look_at(tab, "needs-a-person")
    model.say(FIX)
    tab.get_by_label("Advice").fill("Use a plus sign.")
    press(tab, "Try again")
    reach(tab, "waiting for you")
    assert "Use a plus sign." in model.told()

    model.say(give_up)
    reach(tab := incident(), "needs a person")
    press(tab, "Dismiss")
    reach(tab, "dismissed")
    look_at(tab, "dismissed")


def test_an_edited_patch_is_verified_and_a_failed_one_is_kept(waiting, project):
    waiting.get_by_text("Edit the fix yourself").click()
    field = waiting.get_by_label("Change the patch here")
    field.fill(field.input_value().replace("+    return a + b", "+    total = a * b\n+    return total"))
    press(waiting, "Approve")
    expect(waiting.get_by_role("alert")).to_contain_text("without your edit")
    press(waiting, "Verify my version first")
    expect(waiting.locator("#failed-edit")).to_contain_text("failed verification")
    expect(field).to_have_value(re.compile(r"total = a \* b"))
    expect(waiting.locator("#change .added")).to_contain_text("a + b")
    waiting.get_by_text("Edit the fix yourself").click()
    look_at(waiting, "failed-edit")
    field.fill("not a patch")
    press(waiting, "Verify my version")
    expect(waiting.get_by_role("alert")).to_contain_text("no patch")
    expect(field).to_have_value("not a patch")
    field.fill("")
    waiting.get_by_label("patch file").set_input_files(
        patch_file(project, {"calc.py": FIXED.replace("a + b", "b + a")})
    )
    press(waiting, "Verify my version")
    expect(waiting.locator("#change .added")).to_contain_text("b + a")
    expect(waiting.locator("#credits")).to_contain_text("edited by a reviewer on the review page")


def test_the_page_works_without_its_script(incident, model):
    model.say(FIX)
    reach(tab := incident(java_script_enabled=False), "waiting for you")
    press(tab, "Approve")
    reach(tab, "exported")
