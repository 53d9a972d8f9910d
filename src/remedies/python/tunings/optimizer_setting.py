import functools


@functools.wraps(CLASS.__init__)
def init_SETTING_SUFFIX(self, *args, _init=CLASS.__init__, **options):
    options.pop("foreach", None)
    _init(self, *args, **{**options, "SETTING": True})


CLASS.__init__ = init_SETTING_SUFFIX
