"""Find the scans that show one bag: copies under any turn, mirror or scale, and rescans."""
