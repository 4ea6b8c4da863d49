"""The fault of resume_after_worker_finished, which the fixed set has to find by itself."""

from loadercheck import twin

from . import resume_after_worker_finished


@twin(verdict="error", signature="IndexError", min_workers=2)
class Twin(resume_after_worker_finished.Twin):
    pass
