"""The API's reference page, drawn from its OpenAPI description with nothing from the internet."""

import json
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer

from nextrun.web.error_responses import ErrorResponse
from nextrun.web.rendering import render

router = APIRouter()

# What every route of the API has. The guard checks the token; this only describes it.
SHARED: dict[str, Any] = {
    "dependencies": [Depends(HTTPBearer(auto_error=False, description="The token in the printed link."))],
    "responses": {
        409: {
            "model": ErrorResponse,
            "description": "A value differs from the stored one, which you have not seen or confirmed.",
        },
        422: {"model": ErrorResponse, "description": "A mistake in the input. Nothing was changed."},
    },
}


@router.get("/docs")
def reference(request: Request) -> Response:
    description = request.app.openapi()
    schemas = description["components"]["schemas"]
    groups = defaultdict(list)
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            body = _schema(operation.get("requestBody", {}), schemas)
            example = {name: field["examples"][0] for name, field in body.items() if "examples" in field}
            groups[operation["tags"][0]].append(
                {
                    "method": method.upper(),
                    "path": path,
                    "description": operation["description"],
                    "parameters": operation.get("parameters", []),
                    "takes_sheet": "requestBody" in operation and not body,
                    "body": body,
                    "example": json.dumps(example) if example else "",
                    "answer": list(_schema(operation["responses"]["200"], schemas)),
                }
            )
    return render(request, "reference.html", groups=groups)


def _schema(message: dict[str, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    """The fields of a JSON request or answer, where it has named ones."""
    link = message.get("content", {}).get("application/json", {}).get("schema", {}).get("$ref")
    fields: dict[str, Any] = schemas[link.rpartition("/")[2]]["properties"] if link else {}
    return fields
