from nextrun.wording import *  # noqa: F403
