import functools


@functools.wraps(CLASS.__init__)
def init_SETTING_SUFFIX(self, *args, _init=CLASS.__init__, **options):
    if options.get("SETTING") is None:
        options.pop("foreach", None)
        options["SETTING"] = True
    _init(self, *args, **options)


CLASS.__init__ = init_SETTING_SUFFIX
