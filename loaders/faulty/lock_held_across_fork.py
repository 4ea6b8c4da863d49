"""The last h5py that does not guard its lock at a fork, under the reference loader."""

from loadercheck import twin
from loadercheck.loaders.backends.reference import Adapter


@twin(verdict="hang", signature="h5py.*in __init__", pins={"h5py": "3.13.0"})
class Twin(Adapter):
    pass
