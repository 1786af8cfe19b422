"""What the nodes share: their base class, message conversion, service clients and threads."""
