"""What ssh runs to ask a question: it passes the prompt to Rankloom, and prints the answer.

It is run by its path, with only the standard library, so that it starts at once.
"""

import os
import socket
import sys

if __name__ == "__main__" and sys.platform != "win32":
    with socket.socket(socket.AF_UNIX) as rankloom:
        rankloom.connect(sys.argv[1])
        rankloom.sendall(os.fsencode(f"{os.environ.get('SSH_ASKPASS_PROMPT', '')}\n{' '.join(sys.argv[2:])}"))
        rankloom.shutdown(socket.SHUT_WR)
        answer = rankloom.makefile("rb").read()
    sys.stdout.buffer.write(answer)
    sys.exit(not answer)
