"""One file a node. A node is thin: the work is in the layers below."""
