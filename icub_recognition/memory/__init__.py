"""The store of taught objects. It needs no network runtime."""
