from .tasks.loading import load as load
