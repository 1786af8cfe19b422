"""The taught objects and the history of their changes. It needs no network runtime."""
