Attribute VB_Name = "Functions"
' The worksheet functions. xlmine/excel/functions.py does the work; the arguments' help is in arguments.xml.
Option Explicit

Private Const SEND_MODEL As Long = 0
Private Const KEPT_MODELS As Long = 16

' The cells of each model that Python has accepted, by its first cell.
Private accepted As Collection

Public Function XLMINE_PREDICT(model As Variant, data As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_PREDICT.VB_Description = "Returns what an xlmine model predicts for each row: its class, its estimated value or its cluster."
Attribute XLMINE_PREDICT.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_PREDICT = Ask("predict", model, data, headers)
End Function

Public Function XLMINE_CONFIDENCE(model As Variant, data As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_CONFIDENCE.VB_Description = "Returns the probability of the class that an xlmine model predicts for each row."
Attribute XLMINE_CONFIDENCE.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_CONFIDENCE = Ask("confidence", model, data, headers)
End Function

Public Function XLMINE_PROBABILITY(model As Variant, data As Variant, Optional class_name As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_PROBABILITY.VB_Description = "Returns each row's probability of one class, or of every class, under an xlmine model."
Attribute XLMINE_PROBABILITY.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_PROBABILITY = Ask("probability", model, data, headers, class_name)
End Function

Public Function XLMINE_BIN(model As Variant, data As Variant, Optional input_name As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_BIN.VB_Description = "Returns the bin that an xlmine model puts each row's value in, for one input or for every input."
Attribute XLMINE_BIN.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_BIN = Ask("bin", model, data, headers, input_name)
End Function

Public Function XLMINE_REASON(model As Variant, data As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_REASON.VB_Description = "Returns why an xlmine model scores each row as it does: a tree's rule, or the strongest evidence for and against."
Attribute XLMINE_REASON.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_REASON = Ask("reason", model, data, headers)
End Function

Public Function XLMINE_INTERVAL(model As Variant, data As Variant, Optional share As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_INTERVAL.VB_Description = "Returns the low and the high end of the range in which an xlmine model expects each row's amount."
Attribute XLMINE_INTERVAL.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_INTERVAL = Ask("interval", model, data, headers, share)
End Function

Public Function XLMINE_POINTS(model As Variant, data As Variant, Optional headers As Variant) As Variant
Attribute XLMINE_POINTS.VB_Description = "Returns the points that an xlmine scorecard gives each row."
Attribute XLMINE_POINTS.VB_ProcData.VB_Invoke_Func = " \n14"
    XLMINE_POINTS = Ask("points", model, data, headers)
End Function

' Python replies with rows of results, with the number of an Excel error, or with SEND_MODEL. It knows a model by its
' first cell, a hash of the rest, so the rest is sent only when it is new or has been edited.
Private Function Ask(ByVal question As String, model As Variant, data As Variant, Optional headers As Variant, Optional which As Variant) As Variant
    Dim server As Object, block As Object
    Dim stored As Variant, key As Variant, exact As Variant, shown As Variant, titles As Variant, choice As Variant, reply As Variant
    Ask = CVErr(xlErrValue)
    On Error GoTo Failed
    If TypeName(model) <> "Range" Then
        If IsError(model) Then Ask = model
        Exit Function
    End If
    If TypeName(data) = "Range" Then
        If data.Areas.Count > 1 Then Exit Function
        Set block = UsedPart(data)
        exact = block.Value2
        shown = Plain(block)
    ElseIf IsError(data) Then
        Ask = data
        Exit Function
    Else
        exact = data
    End If
    If Not IsMissing(headers) Then titles = Plain(headers)
    If Not IsMissing(which) Then choice = Plain(which)
    stored = model.Value2
    If Not IsArray(stored) Then Exit Function
    key = stored(1, 1)

    Set server = FunctionServer()
    If server Is Nothing Then
        Ask = CVErr(xlErrNull)
        Exit Function
    End If
    reply = SEND_MODEL
    If WasAccepted(stored) Then reply = server.Answer(question, key, Empty, exact, shown, titles, choice)
    If Not IsArray(reply) Then
        If reply = SEND_MODEL Then
            reply = server.Answer(question, key, stored, exact, shown, titles, choice)
            If IsArray(reply) Then Remember stored
        End If
    End If

    If Not IsArray(reply) Then
        Ask = CVErr(reply)
    ElseIf UBound(reply, 1) = 0 And UBound(reply, 2) = 0 Then
        Ask = reply(0, 0)
    ElseIf question = "reason" Then
        Ask = AsTexts(reply)
    Else
        Ask = reply
    End If
    Exit Function
Failed:
    Ask = CVErr(xlErrValue)
End Function

Private Function WasAccepted(stored As Variant) As Boolean
    Dim known As Variant, i As Long
    On Error GoTo Unknown
    known = accepted(stored(1, 1))
    If UBound(known, 1) <> UBound(stored, 1) Then Exit Function
    For i = 1 To UBound(stored, 1)
        If known(i, 1) <> stored(i, 1) Then Exit Function
    Next i
    WasAccepted = True
Unknown:
End Function

Private Sub Remember(stored As Variant)
    If accepted Is Nothing Then Set accepted = New Collection
    If accepted.Count >= KEPT_MODELS Then accepted.Remove 1
    ' It is there already if Python was restarted and asked for it again.
    On Error Resume Next
    accepted.Add stored, stored(1, 1)
End Sub

' Excel refuses an array of Variants that holds a text of more than 255 characters, but not an array of Strings.
Private Function AsTexts(reply As Variant) As Variant
    Dim texts() As String, i As Long
    ReDim texts(0 To UBound(reply, 1), 0 To 0)
    For i = 0 To UBound(reply, 1)
        texts(i, 0) = reply(i, 0)
    Next i
    AsTexts = texts
End Function

' Value tells dates from numbers, but rounds currency, and overflows on a huge number that is formatted as a date.
Private Function Plain(given As Variant) As Variant
    If TypeName(given) = "Range" Then
        On Error GoTo Overflowed
        Plain = given.Value
    Else
        Plain = given
    End If
    Exit Function
Overflowed:
    Plain = given.Value2
End Function

' Whole columns, such as A:F, end at the sheet's last used row.
Private Function UsedPart(data As Variant) As Object
    Dim used As Object
    If data.Rows.Count = data.Worksheet.Rows.Count Then
        Set used = data.Worksheet.UsedRange
        Set UsedPart = data.Resize(used.Row + used.Rows.Count - 1)
    Else
        Set UsedPart = data
    End If
End Function
