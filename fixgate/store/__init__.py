"""What outlives a process: blobs, the ledger and locks."""
