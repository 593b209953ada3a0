"""Stored data as a stream of bytes, for `forebay export` and `GET /export` alike."""
