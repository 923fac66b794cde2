"""What the browser tests do again and again."""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, server, path):
    page.goto(f"{server.address}{path}{'&' if '?' in path else '?'}token={server.token}")


def record(robot, *rows, **options):
    robot.post("/api/record", json={"rows": rows, **options}).raise_for_status()


def stored(robot, *names):
    return [tuple(row.get(name) for name in names) for row in robot.get("/api/runs").json()["rows"]]
