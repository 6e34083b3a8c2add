import unittest

from helpdesk import Article, Desk
from helpdesk.ingest import ingest_article, ingest_release_notes, retire_article
from helpdesk.search import search, suggest_articles
from helpdesk.tickets import open_ticket

REFUNDS = Article("refunds", "Refunds", "Money reaches your card in five days.\n\nGift vouchers are final.")
CHANGELOG = Article("changelog", "Android app")


class KnowledgeTest(unittest.TestCase):
    def setUp(self):
        self.desk = Desk()

    def found(self, query, **options):
        return [chunk.text for chunk in search(self.desk, query, **options)]

    def test_finds_the_right_paragraph(self):
        self.assertEqual(ingest_article(self.desk, REFUNDS), 2)
        self.assertEqual(self.found("gift voucher"), ["Gift vouchers are final."])

    def test_finds_an_article_by_topic(self):
        ingest_article(self.desk, REFUNDS)
        self.assertEqual(len(self.found("refund")), 2)

    def test_shows_the_latest_version(self):
        ingest_article(self.desk, REFUNDS)
        self.assertEqual(self.found("card"), ["Money reaches your card in five days."])
        ingest_article(self.desk, Article("refunds", "Refunds", "Money reaches your card at once."))
        self.assertEqual(self.found("card"), ["Money reaches your card at once."])

    def test_runbooks_are_for_staff(self):
        ingest_article(self.desk, Article("fraud", "Fraud", "Freeze the account.", audience="staff"))
        self.assertEqual(self.found("account"), [])
        self.assertEqual(self.found("account", staff=True), ["Freeze the account."])

    def test_finds_release_notes_by_product(self):
        self.assertEqual(ingest_release_notes(self.desk, CHANGELOG, "2.1", ["Dark mode", " "]), 1)
        self.assertEqual(self.found("android"), ["Dark mode (since 2.1)"])

    def test_releases_accumulate(self):
        ingest_release_notes(self.desk, CHANGELOG, "2.1", ["Dark mode"])
        self.assertEqual(len(self.found("mode")), 1)
        ingest_release_notes(self.desk, CHANGELOG, "2.2", ["Offline mode"])
        self.assertEqual(len(self.found("mode")), 2)

    def test_customers_do_not_see_beta_releases(self):
        ingest_release_notes(self.desk, Article("beta", "Beta", audience="staff"), "3.0", ["Voice calls"])
        self.assertEqual(self.found("voice"), [])

    def test_a_retired_article_is_gone(self):
        ingest_article(self.desk, REFUNDS)
        self.assertEqual(len(self.found("card")), 1)
        self.assertTrue(retire_article(self.desk, "refunds"))
        self.assertEqual(self.found("card"), [])

    def test_retiring_an_unknown_article(self):
        self.assertFalse(retire_article(self.desk, "missing"))

    def test_suggests_each_article_once(self):
        ingest_article(self.desk, REFUNDS)
        ticket = open_ticket(self.desk, "buyer@example.com", "Money for my gift voucher")
        self.assertEqual(suggest_articles(self.desk, ticket), ["Refunds"])
