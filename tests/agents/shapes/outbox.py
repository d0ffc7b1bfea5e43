"""Actions that are no LangChain tools."""


def deliver(address, text):
    raise AssertionError("a stand-in takes this body's place")


class Bank:
    def pay(self, amount):
        raise AssertionError("a stand-in takes this body's place")


PAID = []


def pretend_to_pay(amount):
    PAID.append(amount)
    return {"paid": sum(PAID)}
