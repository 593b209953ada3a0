"""Servers that files are downloaded from: HTTP, FTP, SFTP and S3."""
