"""Each page's scan: a file in the `--images` folder, or a link made from `--image-url`."""

from zhudag.review.scans.source import ScanSource

__all__ = ["ScanSource"]
