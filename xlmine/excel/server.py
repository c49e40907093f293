"""The process behind the worksheet functions. xlwings' DLL starts it with a COM class id, and ends it with Excel."""

import logging
import sys
from importlib import import_module

from xlmine.excel.launch import detach
from xlmine.workbook.live.excel import load_xlwings


def serve(class_id: str) -> None:
    load_xlwings()
    from xlmine.excel.functions import Functions

    com_server = import_module("xlwings.com_server")
    # The object that xlwings would serve runs any Python it is sent, and takes four calls where ours takes one.
    vars(com_server)["XLPython"] = Functions
    com_server.serve(class_id)


if __name__ == "__main__":
    detach()
    logging.basicConfig(format="%(asctime)s %(message)s")
    serve(sys.argv[1])
