"""The blob store on S3, for services that share no disk."""
