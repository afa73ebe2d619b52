"""The sessions of other machines, reached with OpenSSH. All that a host sends is untrusted."""
