"""The local web app and its JSON API. Both call `Campaign`, and the pages write through the API."""

from nextrun.web.server import LocalServer, serve

__all__ = ["LocalServer", "serve"]
