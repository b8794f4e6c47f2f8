"""The pure rules of residents: generations, fenced leases and the publication journal."""
