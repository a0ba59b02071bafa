; Inno Setup script. packaging/build.py runs it and defines Version.
[Setup]
AppId=kmeans-studio
AppName=K-Means Studio
AppVersion={#Version}
DefaultDirName={autopf}\K-Means Studio
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
SourceDir=..\..
OutputDir=dist
SetupIconFile=build\assets\icon.ico
UninstallDisplayIcon={app}\kmeans-gui.exe

[Files]
Source: "dist\kmeans-gui\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\K-Means Studio"; Filename: "{app}\kmeans-gui.exe"
Name: "{autodesktop}\K-Means Studio"; Filename: "{app}\kmeans-gui.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.kmeans"; ValueType: string; ValueData: "KMeansStudio.Project"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.kmodel"; ValueType: string; ValueData: "KMeansStudio.Project"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\KMeansStudio.Project"; ValueType: string; ValueData: "K-Means Studio project or model"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\KMeansStudio.Project\DefaultIcon"; ValueType: string; ValueData: "{app}\kmeans-gui.exe,0"
Root: HKA; Subkey: "Software\Classes\KMeansStudio.Project\shell\open\command"; ValueType: string; ValueData: """{app}\kmeans-gui.exe"" ""%1"""
