/* Opens a hidden window of the class given, and waits. Of class XLMAIN, it looks like Excel to the installer. */
#include <stdio.h>
#include <windows.h>

int main(int count, char **arguments)
{
    WNDCLASSA kind = {.lpfnWndProc = DefWindowProcA, .lpszClassName = arguments[1]};
    RegisterClassA(&kind);
    CreateWindowA(arguments[1], "", 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL);
    puts("open");
    fflush(stdout);
    /* It ends when its input does. */
    return getchar() != EOF;
}
