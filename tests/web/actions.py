"""What the browser tests do again and again."""

import re


def press(page, name):
    page.wait_for_load_state()  # or a form may be sent before its script has loaded
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, server, path):
    page.goto(f"{server.address}{path}{'&' if '?' in path else '?'}token={server.token}")


def column(page, name):
    """A parameter's or an outcome's part of the plan."""
    return page.get_by_role("group", name=name)


def fill_in(scope, **values):
    """Each field is named by the start of its label."""
    for label, value in values.items():
        scope.get_by_role("textbox", name=re.compile(rf"^{label.replace('_', ' ')}\b")).first.fill(value)


def paste(cell, text):
    cell.evaluate(
        """(cell, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text", text);
            cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        text,
    )


def choose_sheet(page, text):
    page.set_input_files("[type=file]", {"name": "runs.csv", "mimeType": "text/csv", "buffer": text.encode()})


def record(robot, *rows, **options):
    robot.post("/api/record", json={"rows": rows, **options}).raise_for_status()


def stored(robot, *names):
    return [tuple(row.get(name) for name in names) for row in robot.get("/api/runs").json()["rows"]]
