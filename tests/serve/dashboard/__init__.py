"""The page in real Chromium, against the real daemon. A package, so that its tests share one browser."""
