Option Explicit

Private WithEvents host As Application

Private Sub Workbook_Open()
    Set host = Application
End Sub

Private Sub host_WorkbookOpen(ByVal Wb As Workbook)
    XlmineEnterFormulas Wb
End Sub
