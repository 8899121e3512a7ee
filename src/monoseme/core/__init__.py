"""What every layer uses: errors, versions, the JIT, and array and hash-table helpers."""
