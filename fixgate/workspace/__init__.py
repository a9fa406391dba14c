"""The baseline, the changes laid over it, their scope and their digest."""
