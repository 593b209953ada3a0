"""Opens a NetCDF file, and makes sure that all of it is there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from errno import E2BIG, EINVAL
from typing import TYPE_CHECKING, Any

from forebay.errors import SetupError, how_to_install
from forebay.sdk import FileError, InputFile
from forebay_parser.importers.series.netcdf.classic_size import check_classic_size

if TYPE_CHECKING:
    import netCDF4

#: Room for the unpacked chunks of a compressed variable, which several slabs may share.
CHUNK_CACHE_BYTES = 128 << 20


@contextmanager
def opened(file: InputFile) -> Iterator[netCDF4.Dataset]:
    try:
        import netCDF4
    except ImportError:
        raise SetupError(f"NetCDF files need netCDF4. {how_to_install('netcdf')}") from None
    check_classic_size(file.path)
    try:
        with netCDF4.Dataset(file.path.absolute()) as dataset:
            yield dataset
    except (OSError, RuntimeError, UnicodeError) as problem:
        reason = str(getattr(problem, "strerror", None) or problem)
        # The library has no exception type of its own, and blames some damage on its arguments.
        is_own = reason.startswith("NetCDF: ") or getattr(problem, "errno", 0) in (EINVAL, E2BIG)
        if not is_own and not isinstance(problem, UnicodeError):
            raise
        message = f"The file cannot be read as NetCDF, and may be damaged or cut short ({reason})."
        raise FileError(message, rule="netcdf") from None


@contextmanager
def cached(source: netCDF4.Variable[Any]) -> Iterator[None]:
    is_chunked = isinstance(source.chunking(), list)
    if is_chunked:
        source.set_var_chunk_cache(size=CHUNK_CACHE_BYTES, nelems=100_003)
    yield
    if is_chunked:
        source.set_var_chunk_cache(size=1, nelems=1)
