import unittest

from helpdesk import Desk
from helpdesk.customers import block_senders, response_hours, set_plan
from helpdesk.tickets import open_ticket


class CustomerTest(unittest.TestCase):
    def setUp(self):
        self.desk = Desk()

    def test_strangers_get_the_free_terms(self):
        self.assertEqual(response_hours(self.desk, "new@example.com"), 72)

    def test_paying_customers_are_answered_sooner(self):
        set_plan(self.desk, "Buyer+billing@Example.com", "enterprise")
        self.assertEqual(response_hours(self.desk, "Buyer@example.com"), 4)

    def test_rejects_an_unknown_plan(self):
        with self.assertRaises(ValueError):
            set_plan(self.desk, "buyer@example.com", "gold")

    def test_blocked_senders_go_to_spam(self):
        block_senders(self.desk, ["Offers@Example.net"])
        self.assertEqual(open_ticket(self.desk, "offers+may@example.net", "Win!").status, "spam")
