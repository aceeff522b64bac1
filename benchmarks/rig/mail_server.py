"""A real SMTP server on loopback that accepts, refuses or hangs."""

import asyncio
import logging
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from .services import free_port

logging.getLogger("mail.log").setLevel(logging.ERROR)


class MailServer:
    def __init__(self):
        self.port = free_port()
        self.settings = {"EMAIL_HOST": "127.0.0.1", "EMAIL_PORT": self.port, "EMAIL_TLS": 0}
        # The command at which it stops answering: EHLO, RCPT, DATA or QUIT.
        self.hangs_at = None
        # Its answers to MAIL, RCPT and DATA, where they are not 250.
        self.answers = {}
        self.commands, self.messages = [], []
        # All bodies. Not a property, since aiosmtpd reads every attribute for each connection.
        self.text = ""

    async def _answer(self, command):
        self.commands.append(command)
        while self.hangs_at == command:
            await asyncio.sleep(0.02)
        return self.answers.get(command, "250 OK")

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        session.host_name = hostname
        await self._answer("EHLO")
        return responses

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return await self._answer("MAIL")

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return await self._answer("RCPT")

    async def handle_DATA(self, server, session, envelope):
        if (answer := await self._answer("DATA")).startswith("250"):
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
            self.text += self.messages[-1].get_content()
        return answer

    async def handle_QUIT(self, server, session, envelope):
        await self._answer("QUIT")
        return "221 Bye"

    @contextmanager
    def hanging(self):
        self.hangs_at = "EHLO"
        try:
            yield
        finally:
            self.hangs_at = None


@contextmanager
def mail_server():
    server = MailServer()
    controller = Controller(server, "127.0.0.1", server.port, ready_timeout=60, server_hostname="localhost")
    controller.start()
    try:
        yield server
    finally:
        controller.stop()
