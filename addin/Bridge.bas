Attribute VB_Name = "Bridge"
' The way to Python. Its path and flags, and DllFolder, are in the Settings module, which "xlmine install" writes:
' nothing is read from a workbook or its folder, so a workbook cannot choose what runs.
Option Explicit
Option Private Module

#If Mac Then
#Else
    #If Win64 Then
        Private Const DLL_NAME As String = "xlwings64-XLWINGS_VERSION.dll"
        Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings64-XLWINGS_VERSION.dll" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
    #Else
        Private Const DLL_NAME As String = "xlwings32-XLWINGS_VERSION.dll"
        Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "xlwings32-XLWINGS_VERSION.dll" (ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long
    #End If
    Private Declare PtrSafe Function LoadLibrary Lib "kernel32" Alias "LoadLibraryA" (ByVal path As String) As LongPtr
    Private dllLoaded As Boolean
    Private retryAfter As Date
#End If
' Why the function server last failed to start. The doctor shows it.
Public ServerFailure As String

Public Function ModuleCommand(ByVal moduleName As String) As String
    ModuleCommand = " " & PythonFlags() & " -m xlmine.excel." & moduleName & " "
End Function

' The function server, which xlwings' DLL starts on first use and ends with Excel; Nothing if it cannot run.
Public Function FunctionServer() As Object
#If Mac Then
    Set FunctionServer = Nothing
#Else
    Dim server As Variant
    If Now < retryAfter Then Exit Function
    If Not dllLoaded Then dllLoaded = (LoadLibrary(DllFolder() & "\" & DLL_NAME) <> 0)
    If Not dllLoaded Then
        ServerFailure = "Excel cannot load " & DllFolder() & "\" & DLL_NAME
        Exit Function
    End If
    If XLPyDLLActivateAuto(server, """" & PythonPath() & """" & ModuleCommand("server") & "$(CLSID)", 1) = 0 Then
        Set FunctionServer = server
        ServerFailure = ""
    Else
        ServerFailure = CStr(server)
        ' Without this pause, each of a thousand cells would wait for Python to fail again.
        retryAfter = DateAdd("s", 30, Now)
    End If
#End If
End Function
