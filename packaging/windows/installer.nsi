; The Windows installer. packaging/build.py runs NSIS on it, and defines the four names in capitals:
; VERSION, FOLDER (the built app), ICON and OUTPUT.

Unicode true
; Debian's NSIS can make a 64-bit installer, which Wine runs without its 32-bit half.
!if /FileExists "${NSISDIR}\Stubs\zlib-amd64-unicode"
    Target amd64-unicode
!endif
!include MUI2.nsh
!include LogicLib.nsh
!include WinMessages.nsh

!define APP "K-Means Studio"
!define FILE_TYPE "KMeansStudio.Project"
!define CLASSES "Software\Classes"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\kmeans-studio"

Name "${APP}"
OutFile "${OUTPUT}"
ManifestDPIAware true
SetCompressor zlib ; LZMA packs tighter, but takes several times as long

; It installs for one user, so it needs no rights. There is no page for choosing a folder, because
; an upgrade empties the app's folders and must never meet a user's own files there.
RequestExecutionLevel user
InstallDir "$LOCALAPPDATA\Programs\${APP}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\kmeans-gui.exe"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Detect a running app by opening its program for writing, which Windows refuses while it runs.
!macro RefuseWhileRunning PROGRAM
    ${If} ${FileExists} "$INSTDIR\${PROGRAM}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${PROGRAM}" a
        ${If} ${Errors}
            MessageBox MB_ICONEXCLAMATION "${APP} is running. Close it, and try again." /SD IDOK
            Abort
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

!macro RefuseWhileAnyRuns
    !insertmacro RefuseWhileRunning kmeans-gui.exe
    !insertmacro RefuseWhileRunning kmeans-cli.exe
!macroend

!macro RemoveProgramFiles
    RMDir /r "$INSTDIR\_internal"
    RMDir /r "$INSTDIR\licenses"
    Delete "$INSTDIR\kmeans-gui.exe"
    Delete "$INSTDIR\kmeans-cli.exe"
!macroend

; Remove the file association only if it is still ours; another program may have taken it over.
!macro ForgetEnding ENDING
    ReadRegStr $0 HKCU "${CLASSES}\${ENDING}" ""
    ${If} $0 == "${FILE_TYPE}"
        DeleteRegKey HKCU "${CLASSES}\${ENDING}"
    ${EndIf}
!macroend

!macro TellExplorerOfFileTypes
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

; Has the app change the user's PATH, and tells Explorer, so that new terminals get the change.
!macro ChangePath OPTION
    ExecWait '"$INSTDIR\kmeans-gui.exe" ${OPTION}'
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Section
    !insertmacro RefuseWhileAnyRuns
    !insertmacro RemoveProgramFiles
    SetOutPath "$INSTDIR"
    File /r "${FOLDER}\*.*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut "$SMPROGRAMS\${APP}.lnk" "$INSTDIR\kmeans-gui.exe"
    !insertmacro ChangePath --add-to-path

    WriteRegStr HKCU "${CLASSES}\.kmeans" "" "${FILE_TYPE}"
    WriteRegStr HKCU "${CLASSES}\.kmodel" "" "${FILE_TYPE}"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}" "" "${APP} project or model"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "$INSTDIR\kmeans-gui.exe,0"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"$INSTDIR\kmeans-gui.exe" "%1"'
    !insertmacro TellExplorerOfFileTypes

    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${APP}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\kmeans-gui.exe"
    WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

; Crash backups stay, since they may hold the only copy of someone's work.
Section Uninstall
    !insertmacro RefuseWhileAnyRuns
    !insertmacro ChangePath --remove-from-path
    !insertmacro RemoveProgramFiles
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\${APP}.lnk"
    !insertmacro ForgetEnding .kmeans
    !insertmacro ForgetEnding .kmodel
    DeleteRegKey HKCU "${CLASSES}\${FILE_TYPE}"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
    DeleteRegKey HKCU "Software\kmeans-studio"
    !insertmacro TellExplorerOfFileTypes
SectionEnd
