"""The page of `kfda review`: a thin web layer over `album.reviewing`."""
