Attribute VB_Name = "Ribbon"
' Every button starts xlmine.excel.launch in a process of its own and returns at once, so Excel stays usable.
Option Explicit
Option Private Module

Public Sub XlmineOpenWizard(control As IRibbonControl)
    If ActiveWorkbook Is Nothing Then
        MsgBox "Open the workbook that holds your table, and click Enable Editing if Excel asks. " & _
            "To try xlmine without data of your own, click Samples.", vbInformation, "xlmine"
    Else
        Launch control.Tag & " " & WorkbookAddress()
    End If
End Sub

Public Sub XlmineOpenExtra(control As IRibbonControl)
    Launch control.Tag
End Sub

' Excel's window and the workbook's name in hexadecimal, so that no name can change the command.
Private Function WorkbookAddress() As String
    Dim bookName As String, encoded As String, i As Long
    bookName = ActiveWorkbook.Name
    For i = 1 To Len(bookName)
        encoded = encoded & Right$("000" & Hex$(AscW(Mid$(bookName, i, 1))), 4)
    Next i
#If Mac Then
    WorkbookAddress = "0-" & encoded
#Else
    WorkbookAddress = Hex$(Application.Hwnd) & "-" & encoded
#End If
End Function

Private Sub Launch(ByVal words As String)
    On Error GoTo Failed
#If Mac Then
    Dim reply As String
    reply = AppleScriptTask("xlmine.applescript", "StartPython", PythonPath() & "|" & ModuleCommand("launch") & words)
#Else
    CreateObject("WScript.Shell").Run """" & PythonPath() & """" & ModuleCommand("launch") & words, 1, False
#End If
    Exit Sub
Failed:
    MsgBox "xlmine could not start (" & Err.Description & "): " & PythonPath() & vbNewLine & vbNewLine & _
        "Run ""xlmine doctor"" in a terminal to find out why. If your organisation stops Excel from starting " & _
        "programs, close the workbook and run ""xlmine wizard FILE"" instead.", vbExclamation, "xlmine"
End Sub
