Attribute VB_Name = "Quiet"
' While a wizard writes, Excel does not redraw, recalculate or run event macros. The wizard calls XlmineHold every few
' seconds. If it stops doing so, because it was killed or has crashed, a timer puts the settings back.
Option Explicit
Option Private Module

Private Const HOLD_SECONDS As Long = 10

Private held As Boolean, watching As Boolean, heldUntil As Date
Private updating As Boolean, alerts As Boolean, eventsOn As Boolean, calculationMode As Long

Public Sub XlmineHold()
    heldUntil = DateAdd("s", HOLD_SECONDS, Now)
    If Not watching Then Watch
    If held Then Exit Sub
    updating = Application.ScreenUpdating
    alerts = Application.DisplayAlerts
    eventsOn = Application.EnableEvents
    calculationMode = Application.Calculation
    held = True
    Application.ScreenUpdating = False
    Application.EnableEvents = False
    Application.Calculation = xlCalculationManual
End Sub

Public Sub XlmineRelease()
    If Not held Then Exit Sub
    held = False
    Application.ScreenUpdating = updating
    Application.DisplayAlerts = alerts
    Application.EnableEvents = eventsOn
    ' Calculation cannot be set once the last workbook is closed.
    On Error Resume Next
    Application.Calculation = calculationMode
End Sub

Public Sub XlmineCheckHold()
    watching = False
    If held And Now < heldUntil Then
        Watch
    Else
        XlmineRelease
    End If
End Sub

Private Sub Watch()
    Application.OnTime heldUntil, "xlmine.xlam!XlmineCheckHold"
    watching = True
End Sub
