from smtsem.portable.flow import *  # noqa: F403
