"""From seeds to stored pages. The modules at this level are what all its folders share."""
