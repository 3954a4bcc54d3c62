from smtsem.portable.function import *  # noqa: F403
