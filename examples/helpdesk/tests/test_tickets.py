import unittest

from helpdesk import Desk
from helpdesk.tickets import assign, close, open_ticket, reply
from helpdesk.triage import next_agent, overdue_tickets

CUSTOMER, DAY_SHIFT, NIGHT_SHIFT = "buyer@example.com", "day@example.org", "night@example.org"


class TicketTest(unittest.TestCase):
    def setUp(self):
        self.hours = 0
        self.desk = Desk(clock=lambda: self.hours * 3600.0)
        self.ticket = open_ticket(self.desk, CUSTOMER, " Cannot log in ")

    def inbox(self, address):
        return [mail.text for mail in self.desk.outbox if mail.to == address]

    def test_a_new_ticket(self):
        self.assertEqual((self.ticket.id, self.ticket.subject), (1, "Cannot log in"))

    def test_the_customer_hears_of_progress(self):
        reply(self.desk, self.ticket, DAY_SHIFT, "Try again now.")
        close(self.desk, self.ticket, DAY_SHIFT)
        self.assertEqual(self.inbox(CUSTOMER), ["[#1] Try again now.", "[#1] Closed"])

    def test_the_agent_hears_from_the_customer(self):
        assign(self.desk, self.ticket, DAY_SHIFT)
        reply(self.desk, self.ticket, CUSTOMER, "Any news?")
        self.assertEqual(self.inbox(DAY_SHIFT), ["[#1] Any news?"])

    def test_a_reply_is_kept_but_not_echoed(self):
        reply(self.desk, self.ticket, CUSTOMER, "Any news?")
        self.assertEqual(self.ticket.messages, [(CUSTOMER, "Any news?")])
        self.assertEqual(self.inbox(CUSTOMER), [])

    def test_rejects_an_empty_reply(self):
        with self.assertRaises(ValueError):
            reply(self.desk, self.ticket, CUSTOMER, " ")

    def test_a_customer_closes_their_own_ticket(self):
        close(self.desk, self.ticket, CUSTOMER)
        self.assertEqual((self.ticket.status, self.inbox(CUSTOMER)), ("closed", []))

    def test_a_closed_ticket_stays_closed(self):
        close(self.desk, self.ticket, DAY_SHIFT)
        sent = len(self.desk.outbox)
        close(self.desk, self.ticket, DAY_SHIFT)
        self.assertEqual(len(self.desk.outbox), sent)
        with self.assertRaises(ValueError):
            assign(self.desk, self.ticket, DAY_SHIFT)

    def test_a_neglected_ticket_is_overdue(self):
        self.hours = 73
        self.assertEqual(overdue_tickets(self.desk), [self.ticket])

    def test_an_answered_ticket_is_on_time(self):
        self.hours = 73
        reply(self.desk, self.ticket, DAY_SHIFT, "Looking into it.")
        self.assertEqual(overdue_tickets(self.desk), [])

    def test_a_ticket_just_picked_up_is_on_time(self):
        self.hours = 73
        assign(self.desk, self.ticket, DAY_SHIFT)
        self.assertEqual(overdue_tickets(self.desk), [])

    def test_work_is_shared_out(self):
        assign(self.desk, self.ticket, DAY_SHIFT)
        self.assertEqual(next_agent(self.desk, [DAY_SHIFT, NIGHT_SHIFT]), NIGHT_SHIFT)

    def test_handing_over_frees_an_agent(self):
        assign(self.desk, self.ticket, DAY_SHIFT)
        assign(self.desk, self.ticket, NIGHT_SHIFT)
        self.assertEqual(next_agent(self.desk, [NIGHT_SHIFT, DAY_SHIFT]), DAY_SHIFT)

    def test_solving_a_ticket_frees_an_agent(self):
        assign(self.desk, self.ticket, DAY_SHIFT)
        close(self.desk, self.ticket, DAY_SHIFT)
        self.assertEqual(next_agent(self.desk, [DAY_SHIFT, NIGHT_SHIFT]), DAY_SHIFT)

    def test_nobody_on_duty(self):
        with self.assertRaises(ValueError):
            next_agent(self.desk, [])
