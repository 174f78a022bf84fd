def wrap(owner):
    """A decorator that replaces the method of the same name on `owner`. The replacement gets the original method as its
    first argument.
    """

    def replace(replacement):
        stock = getattr(owner, replacement.__name__)
        setattr(owner, replacement.__name__, lambda *args, **kwargs: replacement(stock, *args, **kwargs))

    return replace
