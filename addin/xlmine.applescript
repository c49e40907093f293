-- Excel for Mac is sandboxed, and can start Python only through a script in its Application Scripts folder.
-- The request is "interpreter|arguments". The arguments are the add-in's own words and hexadecimal digits.
on StartPython(request)
	set AppleScript's text item delimiters to "|"
	set pythonPath to (text items 1 thru -2 of request) as text
	set pythonArguments to text item -1 of request
	set AppleScript's text item delimiters to ""
	do shell script "test -x " & quoted form of pythonPath
	do shell script quoted form of pythonPath & pythonArguments & " > /dev/null 2>&1 &"
	return "started"
end StartPython
