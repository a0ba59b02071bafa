<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-kmeans-project">
    <comment>K-Means Studio project or model</comment>
    <glob pattern="*.kmeans"/>
    <glob pattern="*.kmodel"/>
  </mime-type>
</mime-info>
